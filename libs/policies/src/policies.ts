import { Database, Lookups } from '@farhand/database';
import { ProjectCatalogue, overlap } from '@farhand/projects';
import { type Command, DomainError } from '@farhand/protocol';
import { ActivityFeed, type ProjectHandle } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { Authority } from './authority.js';
import { ruleFor, strictestRuling, wordsOfPrefix } from './command-rules.js';
import { type Policy, type Prefixes, ProjectPolicy, type Rule, strictestOf } from './project-policy.entity.js';

type Governed = Omit<ProjectHandle, 'role'>;
export type OwnPolicy = Policy & { prefixes: Prefixes };

@Injectable()
export class Policies {
  constructor(
    private readonly database: Database,
    private readonly lookups: Lookups,
    private readonly catalogue: ProjectCatalogue,
    private readonly activity: ActivityFeed,
    private readonly authority: Authority,
  ) {}

  /** As its maintainers set it. */
  async own({ governingKey }: Governed): Promise<OwnPolicy> {
    return withDefaults(await this.lookups.all(ProjectPolicy, { projectKey: governingKey }));
  }

  async inForce(project: Governed): Promise<Policy> {
    const policy = strictest(await this.binding(project));
    return this.authority.isRestricted ? { ...policy, edits: 'deny', commands: 'deny' } : policy;
  }

  /** The prefixes with which the policies of overlapping projects hold commands back here. */
  async heldBackByOthers(project: Governed): Promise<Pick<Prefixes, 'ask' | 'deny'>> {
    const others = (await this.binding(project)).filter(({ projectKey }) => projectKey !== project.governingKey);
    const listed = (list: 'ask' | 'deny'): string[] => [
      ...new Set(others.flatMap(({ prefixes }) => prefixes[list] ?? [])),
    ];
    const own = await this.own(project);
    const held = { ask: listed('ask'), deny: listed('deny') };
    // An exception of its own counts for nothing where another policy makes none.
    for (const prefix of own.prefixes.allow ?? []) {
      const { rule } = strictestRuling(others.map((policy) => ruleFor({ shell: prefix }, policy))) ?? { rule: 'auto' };
      if (rule !== 'auto' && !held[rule].includes(prefix)) held[rule].push(prefix);
    }
    return held;
  }

  /** The rule for an agent's edit, or for its command. Rejects if that is `deny`. */
  async requireAllowed(project: Governed, act: 'edits' | Command): Promise<Exclude<Rule, 'deny'>> {
    this.authority.requireUnrestricted();
    const rulings = (await this.binding(project)).map((policy) =>
      act === 'edits' ? { rule: policy.edits } : ruleFor(act, policy),
    );
    const { rule, by } = strictestRuling(rulings) ?? { rule: 'auto' };
    if (rule !== 'deny') return rule;
    if (by === 'not_plain')
      throw new DomainError(
        'policy_denied',
        `The policy of ${project.id} denies some commands, and cannot tell which this one runs.`,
        'Send plain commands, with no variable, substitution, loop, nested shell or redirection to a file.',
      );
    const what = by ? `command that starts with ${JSON.stringify(by.prefix)}` : act === 'edits' ? 'edits' : 'commands';
    throw new DomainError(
      'policy_denied',
      `The policy of ${project.id} allows agents no ${what}.`,
      'Tell the user; do not work around it.',
    );
  }

  /** A list of prefixes that is given replaces the one before. */
  async set(project: Governed, changes: Partial<OwnPolicy>): Promise<OwnPolicy> {
    const { key, governingKey, runnerKey, root, id } = project;
    if (key !== governingKey)
      throw new DomainError(
        'invalid_arguments',
        `${id} is a worktree, and has the policy of its source.`,
        'Change that one.',
      );
    const { allow, ask, deny } = changes.prefixes ?? {};
    for (const prefix of [allow, ask, deny].flatMap((list) => list ?? [])) wordsOfPrefix(prefix);
    const policy = await this.database.transaction([`policy ${key}`], async (manager) => {
      const was = withDefaults(await manager.findBy(ProjectPolicy, { projectKey: key }));
      const { edits = was.edits, commands = was.commands, secondPerson = was.secondPerson } = changes;
      const prefixes = {
        allow: allow ?? was.prefixes.allow,
        ask: ask ?? was.prefixes.ask,
        deny: deny ?? was.prefixes.deny,
      };
      const policy = { edits, commands, secondPerson, prefixes };
      await manager.upsert(ProjectPolicy, { projectKey: key, runnerKey, root, ...policy }, ['projectKey']);
      return policy;
    });
    // The pages of projects that overlap it are on the same runner.
    this.activity.touch(key, runnerKey);
    return policy;
  }

  /** A policy also binds any project that overlaps its folder, or registering that again would be a way around it. */
  private async binding({ key, governingKey, runnerKey, root }: Governed): Promise<ProjectPolicy[]> {
    const onRunner = await this.lookups.all(ProjectPolicy, { runnerKey });
    const source = key === governingKey ? root : ((await this.catalogue.rootOf(governingKey)) ?? root);
    return onRunner.filter((policy) => [root, source].some((dir) => overlap(policy.root, dir)));
  }
}

/** Of a project's own row, which it may not have. */
function withDefaults(rows: ProjectPolicy[]): OwnPolicy {
  return { ...strictest(rows), prefixes: rows[0]?.prefixes ?? {} };
}

function strictest(policies: Policy[]): Policy {
  return {
    edits: strictestOf(policies.map(({ edits }) => edits)),
    commands: strictestOf(policies.map(({ commands }) => commands)),
    secondPerson: policies.some(({ secondPerson }) => secondPerson),
  };
}
