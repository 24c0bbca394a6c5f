import { type OutputOf, listProjects } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles } from '../connection/handles.js';
import { ProjectRegistry } from './project-registry.js';

@Injectable()
export class ProjectOperations {
  constructor(private readonly registry: ProjectRegistry) {}

  @Handles(listProjects)
  list(): OutputOf<typeof listProjects> {
    return this.registry
      .all()
      .map(({ entry: { id, name = id, description, allow_patch }, root }) => ({
        id,
        name,
        root,
        description,
        allowPatch: allow_patch,
      }));
  }
}
