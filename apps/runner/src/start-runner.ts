import { qualifiedProjectId } from '@farhand/protocol';
import { NestFactory } from '@nestjs/core';
import 'reflect-metadata';
import { claimDataDir } from './config/claim-data-dir.js';
import type { RunnerConfig } from './config/runner-config.js';
import { ServerLink } from './connection/server-link.js';
import { ProjectRegistry } from './projects/project-registry.js';
import { RunnerModule } from './runner.module.js';

interface RunningRunner {
  /** Full ids, those of the settings first. */
  projects: string[];
  /** Resolves once the server can call the projects. */
  ready: Promise<void>;
  /** Rejects if the server refuses the runner or another takes its place. */
  ended: Promise<void>;
  close(): Promise<void>;
}

export async function startRunner(config: RunnerConfig): Promise<RunningRunner> {
  const claim = await claimDataDir(config.dataDir);
  const app = await NestFactory.createApplicationContext(RunnerModule.forRoot(config), { abortOnError: false });
  const link = app.get(ServerLink);
  let onReady: () => void;
  const ready = new Promise<void>((resolve) => (onReady = resolve));
  return {
    projects: app
      .get(ProjectRegistry)
      .all()
      .map(({ id }) => qualifiedProjectId(config.settings.client_id, id)),
    ready,
    ended: link.run(() => onReady()),
    async close() {
      await link.stop();
      await app.close();
      claim.close();
    },
  };
}
