import { type OwnPolicy, Policies, type Policy, RULES, type Rule } from '@farhand/policies';
import { ProjectCatalogue } from '@farhand/projects';
import { unlessEmpty } from '@farhand/protocol';
import { applyDecorators } from '@nestjs/common';
import { ArrayMaxSize, IsArray, IsBoolean, IsIn, IsString, MaxLength } from 'class-validator';
import { z } from 'zod';
import { MayBeLeftOut } from '../operations/input.js';
import { type Call, Operation, Operations } from '../operations/operation.js';

const IsPrefixList = (): PropertyDecorator =>
  applyDecorators(
    MayBeLeftOut(),
    IsArray(),
    ArrayMaxSize(100),
    IsString({ each: true }),
    MaxLength(200, { each: true }),
  );

export class PolicyChanges {
  @MayBeLeftOut() @IsIn(RULES) edits?: Rule;
  @MayBeLeftOut() @IsIn(RULES) commands?: Rule;
  @IsPrefixList() allow_commands?: string[];
  @IsPrefixList() ask_commands?: string[];
  @IsPrefixList() deny_commands?: string[];
  @MayBeLeftOut() @IsBoolean() second_person?: boolean;
}

const PrefixList = z.array(z.string()).optional();
const PolicyView = z.object({
  edits: z.enum(RULES),
  commands: z.enum(RULES),
  allow_commands: PrefixList,
  ask_commands: PrefixList,
  deny_commands: PrefixList,
  second_person: z.boolean(),
});
type PolicyView = z.infer<typeof PolicyView>;

export function viewPolicy({ edits, commands, secondPerson, prefixes = {} }: Policy & Partial<OwnPolicy>): PolicyView {
  return {
    edits,
    commands,
    allow_commands: unlessEmpty(prefixes.allow ?? []),
    ask_commands: unlessEmpty(prefixes.ask ?? []),
    deny_commands: unlessEmpty(prefixes.deny ?? []),
    second_person: secondPerson,
  };
}

export function policyFrom(input: PolicyChanges): Partial<OwnPolicy> {
  const { edits, commands, allow_commands: allow, ask_commands: ask, deny_commands: deny } = input;
  return { edits, commands, prefixes: { allow, ask, deny }, secondPerson: input.second_person };
}

@Operations('admin')
export class PolicyController {
  constructor(
    private readonly catalogue: ProjectCatalogue,
    private readonly policies: Policies,
  ) {}

  @Operation({
    action: 'policy.read',
    route: 'GET projects/:project/policy',
    summary: "A project's approval policy.",
    output: PolicyView,
  })
  async read({ params }: Call<undefined, 'project'>): Promise<PolicyView> {
    return viewPolicy(await this.policies.own(await this.catalogue.named(params.project)));
  }

  @Operation({
    action: 'policy.set',
    route: 'PATCH projects/:project/policy',
    summary: 'Set what agents may do unasked in a project, and whether it takes a second person.',
    input: PolicyChanges,
    output: PolicyView,
  })
  async set({ input, params, subject }: Call<PolicyChanges, 'project'>): Promise<PolicyView> {
    const project = await this.catalogue.named(params.project);
    Object.assign(subject, { project: project.id, detail: JSON.stringify(input) });
    return viewPolicy(await this.policies.set(project, policyFrom(input)));
  }
}
