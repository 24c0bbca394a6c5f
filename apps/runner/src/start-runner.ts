import { qualifiedProjectId } from '@farhand/protocol';
import { NestFactory } from '@nestjs/core';
import { delimiter } from 'node:path';
import 'reflect-metadata';
import { claimDataDir } from './config/claim-data-dir.js';
import type { Confinement } from './config/confinement.js';
import type { RunnerConfig } from './config/runner-config.js';
import { ServerLink } from './connection/server-link.js';
import { Git } from './git/git.js';
import { trustedFolders } from './programs/trusted-folders.js';
import { ProjectRegistry } from './projects/project-registry.js';
import { RunnerModule } from './runner.module.js';
import { Housekeeper } from './storage/housekeeper.js';

interface RunningRunner {
  /** Full ids, those of the settings first. */
  projects: string[];
  /** Resolves once the server can call the projects. */
  ready: Promise<void>;
  /** Rejects if the server refuses the runner or another takes its place. */
  ended: Promise<void>;
  close(): Promise<void>;
}

export async function startRunner(config: RunnerConfig, confinement: Confinement): Promise<RunningRunner> {
  if (confinement.backend) Git.searchPath = trustedFolders(config.settings).join(delimiter);
  const claim = await claimDataDir(config.dataDir);
  const app = await NestFactory.createApplicationContext(RunnerModule.forRoot(config, confinement), {
    abortOnError: false,
  });
  const link = app.get(ServerLink);
  let onReady: () => void;
  const ready = new Promise<void>((resolve) => (onReady = resolve));
  void ready.then(() => app.get(Housekeeper).start());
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
