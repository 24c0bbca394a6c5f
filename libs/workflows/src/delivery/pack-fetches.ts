import { DomainError } from '@farhand/protocol';
import type { TechniqueStep } from '../definitions/model.js';
import { verdictAhead } from '../engine/gates.js';
import type { Turn } from '../engine/turn.js';
import { linkedResources, packResource } from './pack-resources.js';
import { packOrRefer, packRules, packStep, unresolvedInputs } from './pack-techniques.js';
import { type Parcel, toYaml, unlessEmpty } from './parcel.js';

/** Without a step: the activity's first technique, whether it is listed or a step's. */
export function fetchStepTechnique(turn: Turn, parcel: Parcel, stepId?: string): string {
  const { activity, visit } = turn.current;
  const [listed] = activity.techniques;
  if (stepId === undefined && listed) return fetchNamedTechnique(turn, parcel, listed.ref);
  const steps = activity.allSteps.filter((step): step is TechniqueStep => step.kind === 'technique');
  const step = steps.find(({ key }) => key === (stepId ?? key));
  if (!step) {
    const next = `Its technique steps are: ${steps.map(({ key }) => key).join(', ') || 'none'}.`;
    throw new DomainError('not_found', `${activity.id} has no technique step ${JSON.stringify(stepId ?? '')}.`, next);
  }
  const packed = packStep(turn, parcel, activity, step);
  if (!packed) {
    const miss = turn.library.techniques.explainMiss(step.binding.name, activity.home, activity.id);
    throw new DomainError('workflow_invalid', `${step.site.file}:${step.site.line}: ${miss}.`, 'Tell the user.');
  }
  const unresolved = unresolvedInputs(turn, activity, step);
  if (unresolved.length > 0) turn.warnings.push(`The server has no value for ${unresolved.join(', ')}.`);
  if (verdictAhead(activity, step, turn.bag) === false)
    turn.warnings.push(`The gate of ${step.id} is closed: skip it.`);
  visit.delivered = [...new Set([...visit.delivered, step.key])];
  return send(turn, parcel, packed);
}

/** A technique that another one's prose refers to, or some of its rules. */
export function fetchNamedTechnique(turn: Turn, parcel: Parcel, ref: string): string {
  const { techniques } = turn.library;
  const home = turn.visit ? turn.current.activity.home : turn.workflow.id;
  const name = ref.replace(/#.*/s, '');
  const found = techniques.findListed(name, home) ?? techniques.findListed(name, turn.workflow.id);
  if (!found)
    throw new DomainError(
      'not_found',
      `Nothing to send: ${techniques.explainMiss(ref, home)}.`,
      'Name it as workflow::group::name.',
    );
  return send(
    turn,
    parcel,
    Array.isArray(found) ? packRules(parcel, found) : packOrRefer(parcel, techniques.compose(found, found.home)),
  );
}

export function fetchResource({ library, workflow }: Turn, parcel: Parcel, ref: string): string {
  const resource = library.resources.get(ref, workflow.id);
  const packed = packResource(parcel, resource);
  const header = { resource_id: parcel.name(resource.id) };
  return parcel.send(typeof packed === 'string' ? `${toYaml(header)}\n\n${packed}` : toYaml({ ...header, ...packed }));
}

function send({ library }: Turn, parcel: Parcel, packed: object): string {
  return parcel.send(
    toYaml({
      ...packed,
      resource_refs: unlessEmpty(linkedResources(library, toYaml(packed)).map((ref) => parcel.name(ref))),
    }),
  );
}
