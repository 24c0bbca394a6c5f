import { describe, lookUp } from '../conditions/expression.js';
import { placeholdersOf } from '../conditions/templates.js';
import { TERMINAL, activitiesOf } from '../definitions/model.js';
import { withResourceRefs } from '../definitions/resource-links.js';
import { outputsOf } from '../definitions/techniques.js';
import { worktreeCall } from '../engine/branches.js';
import { verdictAhead } from '../engine/gates.js';
import type { Turn } from '../engine/turn.js';
import type { Action, ActivityFile, StepFile } from '../format/activity.schema.js';
import { Condition, toExpression } from '../format/condition.schema.js';
import { packPlainRules } from './pack-bundle.js';
import { type Parcel, toYaml, unchanged, unlessEmpty } from './parcel.js';

/** The current activity as it was written, with the workflow's rules for it and what the server has worked out. */
export function packDefinition(turn: Turn, parcel: Parcel): string {
  const { library, workflow } = turn;
  const { activity } = turn.current;
  const { definition, allSteps, home } = activity;
  const artifacts = allSteps
    .flatMap((step) =>
      step.kind === 'technique' && step.technique ? outputsOf(library.techniques.compose(step.technique, home)) : [],
    )
    .flatMap(({ id, artifact }) => (artifact ? [[artifact, id] as const] : []));
  const gates = allSteps
    .filter(({ gate }) => gate)
    .map((step) => [step.key, verdictAhead(activity, step, turn.bag)] as const);
  const isLast = activity.exits.length === 0 && turn.run.status !== 'completed';
  const written = parcel.isSolo
    ? { ...definition, version: undefined, required: undefined, steps: definition.steps?.map(briefly) }
    : definition;
  const text = toYaml({
    ...(parcel.takes(written) ? shown(written) : { id: activity.id, ...unchanged(written) }),
    activity_rules: parcel.common(() =>
      packPlainRules(parcel, [...workflow.rules.universal, ...workflow.rules.activity]),
    ),
    // They are for a worker to report. Each technique names its own.
    artifacts: parcel.isSolo ? undefined : unlessEmpty(Object.fromEntries(artifacts)),
    gates: unlessEmpty(Object.fromEntries(gates.filter(([, verdict]) => verdict !== undefined))),
    ...placeInGraph(turn),
    worktree: worktreeOf(turn),
    next: isLast ? `When it is done, the run ends with ${TERMINAL}.` : undefined,
  });
  return withResourceRefs(text, activity.site.file);
}

/** What an activity's own file cannot say: where its exits lead, and which element a branch has. */
export function placeInGraph(turn: Turn): {
  exit_destinations?: Record<string, string | string[]>;
  fan_instance?: { variable: string; instance: number; value: unknown };
} {
  const { exits, definition } = turn.current.activity;
  const { element, slot: instance = 0 } = turn.branch ?? {};
  const destinations = exits.map(({ id, to }) => [id, typeof to === 'string' ? to : activitiesOf(to)] as const);
  return {
    exit_destinations: definition.exits && unlessEmpty(Object.fromEntries(destinations)),
    fan_instance: element && { variable: element.variable, instance, value: element.value },
  };
}

function worktreeOf(turn: Turn): object | undefined {
  const { branch, evidence } = turn;
  if (!branch?.worktree) return undefined;
  return branch.session && evidence
    ? { work_in_session: branch.session.id }
    : { open_first_at_mcp: worktreeCall(turn, branch) };
}

/** One context reads a checkpoint's text in `present_checkpoint`, if it gets there, and needs no second copy. */
function briefly(step: StepFile): object {
  if (step.kind === 'routine') return step;
  if (step.kind === 'loop') return { ...step, kind: undefined, name: undefined, steps: step.steps.map(briefly) };
  if (step.kind === 'action') return { ...step, kind: undefined, actions: step.actions?.map(inBrief) };
  if (step.kind === 'technique') {
    const { kind, id = '', technique, actions, ...rest } = step;
    const { name, ...wiring } = typeof technique === 'string' ? { name: technique } : technique;
    return { id, technique: name, ...wiring, ...rest, actions: actions?.map(inBrief) };
  }
  const { kind, id, when, condition, answeredBy, message, options = [] } = step;
  const templates = [
    message,
    ...options.flatMap(({ label, description, effect }) => [
      label,
      description,
      ...Object.values(effect?.setVariable ?? {}),
    ]),
  ];
  return { kind, id, when, condition, answeredBy, reads: unlessEmpty([...new Set(templates.flatMap(placeholdersOf))]) };
}

/** `{action: set, target: x}` as `{set: x}`. */
function inBrief({ action, target, message, ...rest }: Action): object {
  return target === undefined ? { [action]: message ?? '', ...rest } : { [action]: target, message, ...rest };
}

/** Conditions read the same, in a fraction of the characters, in the syntax of `when`. */
function shown({ $schema, ...definition }: Pick<ActivityFile, '$schema'>): object {
  const asWhen = (key: string, value: unknown): unknown => {
    if (!['condition', 'continueWhile', 'breakCondition'].includes(key)) return value;
    if (lookUp({ value }, 'value.type') === 'constant') return lookUp({ value }, 'value.value');
    const condition = Condition.safeParse(value).data;
    return condition ? describe(toExpression(condition)) : value;
  };
  return JSON.parse(JSON.stringify(definition, asWhen)) as object;
}
