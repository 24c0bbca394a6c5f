import { LocalProjectId } from '@farhand/protocol';
import { type Principal, type ProjectHandle, boundedText } from '@farhand/tooling';
import { z } from 'zod';
import type { ProjectDirectory } from '../project-directory.js';
import type { Project } from '../project.entity.js';

export const registrationShape = {
  client_id: z.string().max(64),
  id: LocalProjectId,
  name: boundedText(120).min(1),
  path: z.string().min(1).max(4096).describe("Absolute, inside the runner's allowed roots."),
  description: boundedText(500).optional(),
  allow_patch: z.boolean().default(true),
  overwrite: z.boolean().default(false),
};

export const RegisteredProject = z.object({
  project: z.string(),
  project_ref: z.string(),
  revision: z.string(),
  read_only: z.literal(true).optional(),
});

/** To take a project's id is to unregister it, which its policy governs. */
export async function replacedBy(
  directory: ProjectDirectory,
  principal: Principal,
  runnerKey: string,
  { id, overwrite }: { id: string; overwrite: boolean },
): Promise<ProjectHandle[]> {
  const projects = overwrite ? await directory.visibleTo(principal) : [];
  return projects.filter((project) => project.runnerKey === runnerKey && project.localId === id);
}

export async function describeRegistered(
  directory: ProjectDirectory,
  principal: Principal,
  { key }: Project,
): Promise<z.input<typeof RegisteredProject>> {
  const project = await directory.byKey(principal, key);
  const { id, revision, allowPatch } = project;
  return {
    project: id,
    project_ref: await directory.refOf(principal, project),
    revision,
    read_only: !allowPatch || undefined,
  };
}
