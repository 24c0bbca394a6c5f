import { ClusterModule } from '@farhand/cluster';
import { DatabaseModule } from '@farhand/database';
import { makeDataFolder } from '@farhand/protocol';
import { type LocalOptions, LocalWorkflowsModule } from '@farhand/workflows';
import { type INestApplicationContext, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { join } from 'node:path';
import { MIGRATIONS } from '../../../server/src/migrations/index.js';
import { chosenData, stateHome } from '../locations.js';
import { ensureSqlite } from '../sqlite/install.js';

@Module({})
class LocalApp {}

export function dataDirOf(data: string | undefined): string {
  return chosenData(data ?? join(stateHome(), 'workflows'));
}

/** The workflow tools behind the same invoker and on the same schema as a server's, with no network. */
export async function openLocalApp(dataDir: string, options: LocalOptions): Promise<INestApplicationContext> {
  makeDataFolder(dataDir);
  await ensureSqlite();
  const imports = [
    DatabaseModule.forRoot({ dataDir }, MIGRATIONS),
    ClusterModule.forRoot(undefined),
    LocalWorkflowsModule.forRoot(options),
  ];
  return NestFactory.createApplicationContext({ module: LocalApp, imports }, { abortOnError: false });
}
