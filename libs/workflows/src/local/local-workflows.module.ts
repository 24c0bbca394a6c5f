import { DomainError, PLANNING_FOLDERS, errorMessage, writePlanningFolder } from '@farhand/protocol';
import { CallGate, type Caller, ProjectAccess, SCOPES, SessionAccess, ToolingModule } from '@farhand/tooling';
import { type DynamicModule, Module } from '@nestjs/common';
import { join } from 'node:path';
import { type Place, RunHost, WorkflowOptions } from '../runs/run-host.js';
import { WorkflowToolsModule } from '../workflow-tools.module.js';

export const LOCAL_CALLER: Caller = {
  principal: { ownerId: 'local', name: 'local', scopes: SCOPES },
  profile: 'direct',
  budgetSecs: 60,
  publicUrl: '',
  suite: 'workflows',
};

export interface LocalOptions extends WorkflowOptions, Pick<Place, 'repo' | 'evidence'> {
  /** Planning folders go under it. */
  workspace: string;
  /** Where in the workspace, if not in the usual place. */
  planning?: string;
  /** For a walk, whose count must not depend on the length of a temporary path. */
  makesNoFolders?: boolean;
}

/** workflow-server's tools for one person and one folder, with no runner, project or console. */
@Module({
  imports: [ToolingModule],
  providers: [
    { provide: CallGate, useValue: { admit: () => Promise.resolve() } },
    { provide: ProjectAccess, useValue: { resolve: noProjects } },
    { provide: SessionAccess, useValue: { resolve: noProjects } },
  ],
})
export class LocalWorkflowsModule {
  static forRoot(options: LocalOptions): DynamicModule {
    const providers = [
      { provide: WorkflowOptions, useValue: options },
      { provide: RunHost, useValue: localHost(options) },
    ];
    return { module: LocalWorkflowsModule, imports: [WorkflowToolsModule.register({ providers })] };
  }
}

function localHost({ workspace, planning = PLANNING_FOLDERS, repo, evidence, makesNoFolders }: LocalOptions): RunHost {
  const placeAt = (key: string): Promise<Place> => {
    const makeFolder = async (slug: string, marker: string): Promise<string> => {
      const folder = join(key, planning, slug);
      if (!makesNoFolders) await writePlanningFolder(folder, marker).catch(explain);
      return folder;
    };
    return Promise.resolve({ key, repo, evidence, evidenceOf: evidence, makeFolder });
  };
  return {
    placeOfCall: () => placeAt(workspace),
    placeOfRun: ({ place }) => placeAt(place),
    howToAsk: () => 'That takes the console of a Farhand server, and this is `farhand workflow serve`. Tell the user.',
  };
}

function explain(error: unknown): never {
  throw new DomainError(
    'io_error',
    `Cannot make the planning folder (${errorMessage(error)}).`,
    'Ask the user to check --workspace.',
  );
}

function noProjects(): never {
  throw new DomainError(
    'unknown_project',
    'This server has a workspace, and no projects or sessions.',
    'Leave project and session_id out.',
  );
}
