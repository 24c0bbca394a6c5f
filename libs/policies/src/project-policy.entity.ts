import { Column, Entity, Index, PrimaryColumn } from 'typeorm';

/** The loosest first. */
export const RULES = ['auto', 'ask', 'deny'] as const;
export type Rule = (typeof RULES)[number];

export function strictestOf(rules: Rule[]): Rule {
  return RULES.findLast((rule) => rules.includes(rule)) ?? 'auto';
}

/** The starts of commands that have a rule of their own. */
export type Prefixes = Partial<Record<'allow' | 'ask' | 'deny', string[]>>;

export interface Policy {
  edits: Rule;
  commands: Rule;
  /** Nobody approves their own agent's call, or accepts work that it had a hand in. */
  secondPerson: boolean;
}

@Entity('project_policies')
@Index('project_policies_runner', ['runnerKey'])
export class ProjectPolicy implements Policy {
  @PrimaryColumn('text') projectKey!: string;
  @Column('text') runnerKey!: string;
  @Column('text') root!: string;
  @Column('text') edits!: Rule;
  @Column('text') commands!: Rule;
  @Column('simple-json', { default: '{}' }) prefixes!: Prefixes;
  @Column('boolean') secondPerson!: boolean;
}
