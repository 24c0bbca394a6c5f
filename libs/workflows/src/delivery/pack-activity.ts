import { DomainError } from '@farhand/protocol';
import { type Activity, type Workflow } from '../definitions/model.js';
import { verdictAhead } from '../engine/gates.js';
import type { Turn } from '../engine/turn.js';
import type { AgentContext } from '../runs/agent-context.entity.js';
import { inlinedChars } from '../runs/limits.js';
import { type Listed, packBundle } from './pack-bundle.js';
import { packDefinition } from './pack-definition.js';
import { linkedResources, packResource } from './pack-resources.js';
import { packStep } from './pack-techniques.js';
import { type Parcel, toYaml, unlessEmpty } from './parcel.js';

export const SEPARATOR = '\n\n---\n\n';
const MAX_INLINED_RESOURCE = 80_000;
/** For the notes, the batch and the headings of the maps, which are written last. */
const RESERVE = 600;

const NOTE =
  'Fetch the technique of a step that is not in step_techniques with get_technique when you reach it, and a linked resource with get_resource. ' +
  'What is marked unchanged was sent to you before; if you no longer have it, ask with bundle: "full". ' +
  'A technique also has the inputs, outputs and rules of its group (a::b for a::b::c) and of its workflow (TECHNIQUE); each is sent once, as inherited_*. ' +
  '`gates` has the step gates that the server could already decide.';

const SOLO_NOTE =
  'Do the steps in order, each only if its `when` and `condition` hold, after reading any artifact that its inputs name. ' +
  'At a checkpoint, give yield_checkpoint the variables that it `reads`; present_checkpoint then has its text. Linked resources follow the activity. ';

interface ActivityRequest {
  contextTokens: number;
  /** Linked resources are sent along only to a context that will keep them. */
  withResources: boolean;
}

interface Batch {
  activities: number;
  max_activities?: number;
  delivered_chars: number;
  budget_chars?: number;
  may_continue: boolean;
}

export function listedFor(workflow: Workflow, activity: Activity): Listed[] {
  return [
    ...workflow.techniques.activity.map(({ ref }) => ({ ref, home: workflow.id })),
    ...activity.techniques.map(({ ref }) => ({ ref, home: activity.home })),
  ];
}

/** The common bundle and the definition are never cut. Step techniques, then resources, go in while the budget lasts. */
export function packActivity(turn: Turn, parcel: Parcel, request: ActivityRequest): { text: string; batch: Batch } {
  const { library, workflow } = turn;
  const { activity, visit } = turn.current;
  const { context } = parcel;
  admit(turn, context, request.contextTokens);
  const note = parcel.isSolo ? SOLO_NOTE + NOTE : NOTE;
  const common = parcel.common(() => ({
    note: parcel.takes(note) ? note : undefined,
    ...packBundle(parcel, library, listedFor(workflow, activity), 'worker'),
  }));
  const definition = packDefinition(turn, parcel);
  const fixed = toYaml(common) + definition;
  const refsSize = (text: string): number => linkedResources(library, text).join('\n- ').length + 3;
  let room = inlinedChars(turn.limits, request.contextTokens) - fixed.length - refsSize(fixed) - RESERVE;

  const inlined = new Map<string, object | undefined>();
  const { maxChars = Infinity } = activity.definition.bundleTechniques ?? {};
  for (const step of activity.allSteps) {
    if (step.kind !== 'technique' || !step.technique || !verdictAhead(activity, step, turn.bag)) continue;
    const packed = parcel.within(Math.min(room, maxChars), () => {
      const technique = packStep(turn, parcel, activity, step);
      // The list of its resources takes room too.
      return { technique, [step.key]: linkedResources(library, toYaml({ technique })) };
    });
    if (!packed && maxChars < room) continue;
    if (!packed) break;
    inlined.set(step.key, packed.part.technique);
    room -= packed.size;
  }
  visit.delivered = [...new Set([...visit.delivered, ...inlined.keys()])];

  const step_techniques = unlessEmpty(Object.fromEntries(inlined));
  const refs = linkedResources(library, fixed + toYaml({ step_techniques }));
  const resources = new Map<string, string | undefined>();
  for (const ref of request.withResources ? refs : []) {
    const packed = parcel.within(Math.min(room, MAX_INLINED_RESOURCE), () =>
      packResource(parcel, library.resources.get(ref, '')),
    );
    if (packed) resources.set(parcel.name(ref), typeof packed.part === 'string' ? packed.part : undefined);
    room -= packed?.size ?? 0;
  }
  // Inside YAML, every line of a resource is indented. For an agent that is alone, they follow as they are.
  const mapped = parcel.isSolo ? [] : [...resources].map(([ref, text = 'unchanged']) => [ref, text] as const);
  const appended = parcel.isSolo
    ? [...resources].flatMap(([ref, text]) => (text === undefined ? [] : `resource_id: ${ref}\n${text}`))
    : [];
  const bundle = toYaml({
    ...{ ...common, step_techniques, resources: unlessEmpty(Object.fromEntries(mapped)) },
    resource_refs: unlessEmpty(refs.map((ref) => parcel.name(ref)).filter((ref) => !resources.has(ref))),
  });
  const body = parcel.send(
    (bundle === '{}' && !parcel.isSolo ? '' : `\n${bundle}`) +
      SEPARATOR +
      definition +
      (appended.length > 0 ? SEPARATOR + appended.join('\n\n') : ''),
  );
  const batch = batchOf(turn, context, request.contextTokens);
  // An agent that is alone has no batch to watch.
  return { text: parcel.isSolo ? body.trimStart() : toYaml({ batch }) + body, batch };
}

function admit(turn: Turn, context: AgentContext, contextTokens: number): void {
  const { id } = turn.branch ?? turn.current.activity;
  if (context.activities.includes(id)) return;
  if (context.activities.length > 0 && !batchOf(turn, context, contextTokens).may_continue) {
    const cause = `${context.agentId} has taken ${context.activities.length} activities and ${context.characters} characters, which is its batch.`;
    throw new DomainError('batch_exhausted', cause, `Dispatch a new worker, with a new agent_id, for ${id}.`);
  }
  context.activities.push(id);
}

/** The run's own agent has no bound. */
function batchOf(
  { state, limits }: Turn,
  { agentId, activities, characters }: AgentContext,
  contextTokens: number,
): Batch {
  const taken = { activities: activities.length, delivered_chars: characters };
  if (agentId === state.agentId) return { ...taken, may_continue: true };
  const budget_chars = Math.round(contextTokens * limits.batchShare * limits.charsPerToken);
  const may_continue = activities.length < limits.batchActivities && characters <= budget_chars;
  return { ...taken, max_activities: limits.batchActivities, budget_chars, may_continue };
}
