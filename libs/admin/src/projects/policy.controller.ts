import { Policies, type Policy, RULES, type Rule } from '@farhand/policies';
import { ProjectCatalogue } from '@farhand/projects';
import { IsBoolean, IsIn } from 'class-validator';
import { z } from 'zod';
import { MayBeLeftOut } from '../operations/input.js';
import { type Call, Operation, Operations } from '../operations/operation.js';

export class PolicyChanges {
  @MayBeLeftOut() @IsIn(RULES) edits?: Rule;
  @MayBeLeftOut() @IsIn(RULES) commands?: Rule;
  @MayBeLeftOut() @IsBoolean() second_person?: boolean;
}

const PolicyView = z.object({ edits: z.enum(RULES), commands: z.enum(RULES), second_person: z.boolean() });
type PolicyView = z.infer<typeof PolicyView>;

export function viewPolicy({ edits, commands, secondPerson }: Policy): PolicyView {
  return { edits, commands, second_person: secondPerson };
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
    const { edits, commands, second_person: secondPerson } = input;
    return viewPolicy(await this.policies.set(project, { edits, commands, secondPerson }));
  }
}
