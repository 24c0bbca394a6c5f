import {
  DomainError,
  type InputOf,
  type OutputOf,
  PLANNING_FOLDERS,
  PROJECT_WORKFLOWS,
  makePlanningFolder,
  readDefinitionFolder,
  readWorkflowDefinitions,
  writePlanningFolder,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { join } from 'node:path';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { fileError } from '../files/file-errors.js';

@Injectable()
export class WorkflowsHandler {
  /** What the project's boundary refuses, such as a link that leads out of it, is no definition. */
  @Handles(readWorkflowDefinitions)
  read(
    { known }: InputOf<typeof readWorkflowDefinitions>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof readWorkflowDefinitions>> {
    const locate = async (path: string): Promise<string | undefined> => {
      try {
        return (await project.resolve(join(PROJECT_WORKFLOWS, path))).real;
      } catch (error) {
        if (error instanceof DomainError) return undefined;
        throw error;
      }
    };
    return readDefinitionFolder(locate, known).catch((error: unknown) => {
      throw fileError(error, PROJECT_WORKFLOWS);
    });
  }

  @Handles(makePlanningFolder)
  makeFolder(
    { slug, marker }: InputOf<typeof makePlanningFolder>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof makePlanningFolder>> {
    return project.write(async () => {
      const { real, path } = await project.resolve(join(PLANNING_FOLDERS, slug));
      await writePlanningFolder(real, marker).catch((error: unknown) => {
        throw fileError(error, path);
      });
      return {};
    });
  }
}
