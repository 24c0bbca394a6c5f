import {
  DomainError,
  type InputOf,
  type OutputOf,
  type SourceDiagnostic,
  documentDiagnostics,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import type { Diagnostic } from 'vscode-languageserver-protocol';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import type { LanguageServer } from '../server/language-server.js';
import type { Source } from '../source.js';
import { pageOf } from './placing.js';
import { Questions } from './questions.js';

/** In the order of the protocol's numbers. The fourth, a hint, is for an editor to grey text out. */
const SEVERITIES = ['error', 'warning', 'information'] as const;
const MAX_MESSAGE_LENGTH = 500;

@Injectable()
export class DiagnosticsHandler {
  constructor(private readonly questions: Questions) {}

  @Handles(documentDiagnostics)
  async diagnostics(
    input: InputOf<typeof documentDiagnostics>,
    request: ProjectRequest,
  ): Promise<OutputOf<typeof documentDiagnostics>> {
    try {
      return await this.questions.aboutFile(input, request, async (inquiry, source) => {
        const { server } = inquiry;
        const found = await inquiry.diagnose(source);
        const overlooked = server.language.overlooks?.(found);
        if (overlooked) inquiry.doubt(overlooked);
        const all = shownDiagnostics(server, source, found);
        return {
          items: pageOf(all, input),
          total: all.length,
          timedOut: false,
          limitation: server.language.limitation,
        };
      });
    } catch (error) {
      if (!(error instanceof DomainError) || error.kind !== 'lsp_indexing') throw error;
      return { items: [], total: 0, timedOut: true, doubt: error.explanation };
    }
  }
}

/** The gravest first, then in the order of the source. */
export function shownDiagnostics(server: LanguageServer, source: Source, found: Diagnostic[]): SourceDiagnostic[] {
  const shown = found.flatMap(({ severity: rank = 1, range, code, message }) => {
    const severity = SEVERITIES[rank - 1];
    const text = (typeof message === 'string' ? message : message.value).replace(/\s+/g, ' ');
    const point = source.pointAt(source.offsetOf(range.start));
    return severity
      ? [{ severity, ...point, code: code?.toString(), message: server.presentable(text, MAX_MESSAGE_LENGTH) }]
      : [];
  });
  const rank = ({ severity }: SourceDiagnostic): number => SEVERITIES.indexOf(severity);
  return shown.sort((a, b) => rank(a) - rank(b) || a.line - b.line || a.column - b.column);
}
