import { type InputOf, type OutputOf, type ServerReport, lspStatus } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { basename } from 'node:path';
import { RunnerConfig } from '../../config/runner-config.js';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import type { Project } from '../../projects/project.js';
import type { Language } from '../languages/language.js';
import { Languages } from '../languages/languages.js';
import { ServerLauncher } from '../server/server-launcher.js';
import { ServerPool } from '../server/server-pool.js';

const FOLDERS_AT_A_GLANCE = 16;
const MAX_FOLDERS = 5000;

@Injectable()
export class StatusHandler {
  constructor(
    private readonly config: RunnerConfig,
    private readonly languages: Languages,
    private readonly launcher: ServerLauncher,
    private readonly pool: ServerPool,
  ) {}

  @Handles(lspStatus)
  async status(
    { glance }: InputOf<typeof lspStatus>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof lspStatus>> {
    const detected = await this.languages.detect(project, glance ? FOLDERS_AT_A_GLANCE : MAX_FOLDERS);
    const reports = (glance ? detected : this.languages.all).map(async (language) => ({
      language: language.name,
      program: basename(language.command[0]),
      ...(await this.stateOf(project, language)),
    }));
    return {
      detected: detected.map(({ name }) => name),
      servers: await Promise.all(reports),
      runsProjectCode: this.config.settings.lsp.run_project_code,
    };
  }

  private async stateOf(project: Project, language: Language): Promise<Pick<ServerReport, 'status' | 'note'>> {
    if (!this.languages.isEnabled(language)) return { status: 'disabled' };
    const started = this.pool.report(project, language);
    if (started) return started;
    const found = await this.launcher.find(language);
    return typeof found === 'string' ? { status: 'missing', note: found } : { status: 'available' };
  }
}
