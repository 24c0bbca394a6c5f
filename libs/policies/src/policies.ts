import { Database, Lookups } from '@farhand/database';
import { ProjectCatalogue, overlap } from '@farhand/projects';
import { DomainError } from '@farhand/protocol';
import { Activity, type ProjectHandle } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { type Policy, ProjectPolicy, RULES, type Rule } from './project-policy.entity.js';

type Governed = Omit<ProjectHandle, 'role'>;

@Injectable()
export class Policies {
  constructor(
    private readonly database: Database,
    private readonly lookups: Lookups,
    private readonly catalogue: ProjectCatalogue,
    private readonly activity: Activity,
  ) {}

  /** As its maintainers set it. */
  async own({ governingKey }: Governed): Promise<Policy> {
    return strictest(await this.lookups.all(ProjectPolicy, { projectKey: governingKey }));
  }

  /** A policy also binds any project that overlaps its folder, or registering that again would be a way around it. */
  async inForce({ key, governingKey, runnerKey, root }: Governed): Promise<Policy> {
    const onRunner = await this.lookups.all(ProjectPolicy, { runnerKey });
    const source = key === governingKey ? root : ((await this.catalogue.rootOf(governingKey)) ?? root);
    return strictest(onRunner.filter((policy) => [root, source].some((dir) => overlap(policy.root, dir))));
  }

  /** The rule for an agent's call. Rejects if that is `deny`. */
  async requireAllowed(project: Governed, kind: 'edits' | 'commands'): Promise<Exclude<Rule, 'deny'>> {
    const rule = (await this.inForce(project))[kind];
    if (rule !== 'deny') return rule;
    throw new DomainError(
      'policy_denied',
      `The policy of ${project.id} allows agents no ${kind}.`,
      'Tell the user; do not work around it.',
    );
  }

  async set(project: Governed, changes: Partial<Policy>): Promise<Policy> {
    const { key, governingKey, runnerKey, root, id } = project;
    if (key !== governingKey)
      throw new DomainError(
        'invalid_arguments',
        `${id} is a worktree, and has the policy of its source.`,
        'Change that one.',
      );
    const policy = await this.database.transaction(async (manager) => {
      const was = strictest(await manager.findBy(ProjectPolicy, { projectKey: key }));
      const { edits = was.edits, commands = was.commands, secondPerson = was.secondPerson } = changes;
      await manager.upsert(ProjectPolicy, { projectKey: key, runnerKey, root, edits, commands, secondPerson }, [
        'projectKey',
      ]);
      return { edits, commands, secondPerson };
    });
    this.activity.touch(key);
    return policy;
  }
}

function strictest(policies: Policy[]): Policy {
  const rule = (of: 'edits' | 'commands'): Rule =>
    RULES.findLast((name) => policies.some((policy) => policy[of] === name)) ?? 'auto';
  return {
    edits: rule('edits'),
    commands: rule('commands'),
    secondPerson: policies.some(({ secondPerson }) => secondPerson),
  };
}
