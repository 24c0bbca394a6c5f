import { type Format, jsonLine, optionalNumber } from './format.js';
import { pythonEnvironment } from './python-environment.js';

interface RuffMessage {
  filename: string;
  code: string | null;
  message: string;
  location?: { row: number; column: number } | null;
}

export const ruff: Format = {
  settle: pythonEnvironment,
  read: ({ found }) => ({
    line(text) {
      const json = jsonLine(text) as RuffMessage | undefined;
      if (json) {
        const { filename: path, code, message, location } = json;
        const place = { path, line: location?.row, column: location?.column };
        return found.diagnostic({ severity: 'error', ...place, code: code ?? undefined, message });
      }
      // Older versions of `ruff format` ignore the output format.
      const [, path] = /^Would reformat: (.+)/.exec(text) ?? [];
      if (path) found.diagnostic({ severity: 'error', path, message: 'File would be reformatted' });
      return text;
    },
  }),
};

interface MypyMessage {
  file: string;
  line: number;
  column: number;
  severity: string;
  code: string | null;
  message: string;
}

const MYPY_TEXT_ERROR = /^([^:]+):(?:(\d+):)?(?:\d+:)* error: (.+?)(?: {2}\[([\w-]+)\])?$/;

export const mypy: Format = {
  settle: pythonEnvironment,
  read: ({ found }) => ({
    line(text) {
      const json = jsonLine(text) as MypyMessage | undefined;
      if (!json) {
        // An error that stops mypy, such as one of syntax, can come as text whatever the output format.
        const [, path, line, message, code] = MYPY_TEXT_ERROR.exec(text) ?? [];
        if (message) found.diagnostic({ severity: 'error', path, line: optionalNumber(line), code, message });
        return text;
      }
      const { file: path, line, column, code, message } = json;
      if (json.severity !== 'error') return `${path}:${line}: note: ${message}`;
      // mypy counts columns from zero, and gives -1 for what it does not know.
      const place = { path, line: line > 0 ? line : undefined, column: column >= 0 ? column + 1 : undefined };
      return found.diagnostic({ severity: 'error', ...place, code: code ?? undefined, message });
    },
  }),
};
