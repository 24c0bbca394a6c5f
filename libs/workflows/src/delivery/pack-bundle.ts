import { META } from '../definitions/model.js';
import type { Library } from '../definitions/library.js';
import type { Rule } from '../definitions/techniques.js';
import { packRules, packTechnique } from './pack-techniques.js';
import { type Parcel, unlessEmpty } from './parcel.js';

const within = (group: string, ...names: string[]): string[] => names.map((name) => `${group}::${name}`);

/** What workflow-server bundles from meta for each role, whatever the workflow lists. */
const CORE = {
  worker: [
    ...within('workflow-engine', 'activity-worker', 'yield-checkpoint', 'resume-from-checkpoint', 'finalize-activity'),
    ...within(
      'agent-conduct',
      'checkpoint-discipline',
      'operational-discipline',
      'file-sensitivity',
      'code-commentary',
    ),
  ],
  orchestrator: [
    ...within(
      'workflow-engine',
      'dispatch-activity',
      'evaluate-transition',
      'commit-and-persist',
      'handle-sub-workflow',
    ),
    ...within(
      'workflow-engine',
      'compose-prompt',
      'present-checkpoint-to-user',
      'respond-checkpoint',
      'sync-progress-status',
    ),
    ...within('version-control', 'commit-submodule', 'commit-regular-files'),
    ...within('harness-compat', 'spawn-agent', 'continue-agent', 'resolve-harness-operation'),
    ...within('harness-compat', 'claude-code', 'cursor', 'cline', 'generic'),
    ...within('agent-conduct', 'orchestrator', 'checkpoint-discipline', 'operational-discipline'),
  ],
};

/** The same for a meta that has a technique of conduct for each role. */
const LATER_CORE = {
  worker: ['workflow-engine::step-control', 'variable-binding', 'agent-conduct', 'worker-conduct'],
  orchestrator: [
    ...within('git', 'identify-path-type', 'commit-regular-files', 'commit-worktree', 'commit-submodule'),
    ...['agent-conduct', 'orchestrator-conduct'],
  ],
};

/** For the orchestrator of a workflow that has fans, as far as the root has them. */
export function forFans({ techniques }: Library): Listed[] {
  return [
    ...within('fan', 'enter-fan', 'spawn-branches', 'retire-branch'),
    'workflow-engine::dispatch-fan',
    'harness-compat::spawn-concurrent',
  ]
    .filter((ref) => techniques.find(ref, META))
    .map((ref) => ({ ref, home: META }));
}

/** These divide the work between an orchestrator and its workers, so an agent that is both is only told their names. */
const FOR_DELEGATING = new Set([
  ...within('workflow-engine', 'dispatch-activity', 'compose-prompt', 'activity-worker'),
  ...within('workflow-engine', 'finalize-activity', 'resume-from-checkpoint'),
  'agent-conduct::orchestrator',
  'orchestrator-conduct',
  ...CORE.orchestrator.filter((ref) => ref.startsWith('harness-compat::')),
]);

export interface Listed {
  ref: string;
  /** The workflow from which it is looked up. */
  home: string;
}

/** The techniques and rules that lists name. With a role, also those of its core that the root has. */
export function packBundle(
  parcel: Parcel,
  { techniques }: Library,
  listed: Listed[],
  role?: keyof typeof CORE,
): object {
  const later = role && techniques.find(`${role}-conduct`, META) ? LATER_CORE[role] : [];
  const core = [...(role ? CORE[role] : []), ...later].filter((ref) => techniques.findListed(ref, META));
  const deferred = core.filter((ref) => parcel.isSolo && FOR_DELEGATING.has(ref));
  const wanted = [...listed, ...core.filter((ref) => !deferred.includes(ref)).map((ref) => ({ ref, home: META }))];
  const packed = new Map<string, object>();
  const seen = new Set<string>();
  const held: string[] = [];
  const rules: Rule[] = [];
  const unresolved: string[] = [];
  for (const entry of wanted) {
    const found = techniques.findListed(entry.ref, entry.home);
    if (Array.isArray(found)) rules.push(...found);
    else if (found && !seen.has(found.id)) {
      seen.add(found.id);
      const body = packTechnique(parcel, techniques.compose(found, found.home));
      if (body) packed.set(packed.has(entry.ref) ? found.id : entry.ref, body);
      else held.push(entry.ref);
    } else if (!found) unresolved.push(techniques.explainMiss(entry.ref, entry.home));
  }
  const { rules: sent, rules_unchanged } = packRules(parcel, rules);
  const isAllHeld = packed.size + unresolved.length === 0 && !sent && held.length + rules.length > 0;
  if (isAllHeld && parcel.isSolo && !parcel.takes([held, rules])) return { techniques_and_rules: 'unchanged' };
  return {
    techniques: unlessEmpty(Object.fromEntries(packed)),
    techniques_unchanged: unlessEmpty(held),
    fetch_before_delegating: deferred.length > 0 && parcel.takes(deferred) ? deferred : undefined,
    rules: sent,
    rules_unchanged,
    unresolved: unlessEmpty(unresolved),
  };
}

/** A workflow's or an activity's own rules, which have no names. */
export function packPlainRules(parcel: Parcel, rules: string[]): string[] | undefined {
  const sent = [...new Set(rules)].filter((rule) => parcel.takes(rule));
  const held = new Set(rules).size - sent.length;
  return unlessEmpty(held > 0 ? [...sent, `(${held} sent earlier still apply)`] : sent);
}
