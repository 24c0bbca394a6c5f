import { AgentWork } from '@farhand/audit';
import { Policies } from '@farhand/policies';
import { ProjectCatalogue, type UsableProject } from '@farhand/projects';
import { DomainError } from '@farhand/protocol';
import type { Session } from '@farhand/sessions';
import { type Principal, type ProjectHandle, requireRole } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';

/** What a person is asked to stand behind: a session's changes, a workflow run, or one parked call. */
export interface Work {
  /** The users whose agents are known to have done it. */
  authorIds: string[];
  /** It holds whatever has changed the project's folder since then, through any session or none. */
  since?: number;
}

export function workOf({ ownerId, helperIds, createdAt }: Session): Required<Work> {
  return { authorIds: [ownerId, ...helperIds], since: createdAt };
}

/** Who may judge an agent's work at all. It is enough for refusing work, even that of one's own agent. */
export function requireReviewer({ isPerson }: Principal, project: ProjectHandle): void {
  if (!isPerson)
    throw new DomainError(
      'person_required',
      'Only a signed-in person may decide this.',
      'Ask the user to do it in the console.',
    );
  requireRole(project, 'developer');
}

/** Who may accept work. A review, a workflow's checkpoint and an approval all ask here. */
@Injectable()
export class Reviewers {
  constructor(
    private readonly policies: Policies,
    private readonly catalogue: ProjectCatalogue,
    private readonly agentWork: AgentWork,
  ) {}

  async requireMayAccept(person: Principal, project: UsableProject, work: Work): Promise<void> {
    requireReviewer(person, project);
    const { secondPerson } = await this.policies.inForce(project);
    if (!secondPerson || !(await this.hadAHand(person, project, work))) return;
    const act =
      work.since === undefined ? 'approve what your agent asks' : 'accept work that your agent may have had a hand in';
    throw new DomainError(
      'permission_denied',
      `This project needs a second person to ${act}.`,
      'Ask another of its developers.',
    );
  }

  private async hadAHand(
    { ownerId, name }: Principal,
    project: UsableProject,
    { authorIds, since }: Work,
  ): Promise<boolean> {
    if (authorIds.includes(ownerId)) return true;
    return since !== undefined && this.agentWork.wasDoneBy(name, await this.catalogue.idsOverlapping(project), since);
  }
}
