import { type OutputOf, type RunnerStorage, measureStorage, readStorageNote } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { Notices } from './notices.js';
import { measureRunner } from './usage.js';

@Injectable()
export class StorageHandler {
  private measuring?: Promise<RunnerStorage>;

  constructor(
    private readonly config: RunnerConfig,
    private readonly notices: Notices,
  ) {}

  /** Callers share a walk that is under way. */
  @Handles(measureStorage)
  measure(): Promise<RunnerStorage> {
    return (this.measuring ??= measureRunner(this.config).finally(() => (this.measuring = undefined)));
  }

  @Handles(readStorageNote)
  note(_: object, { project }: ProjectRequest): OutputOf<typeof readStorageNote> {
    return { note: this.notices.takeNoteFor(project.stateDir) };
  }
}
