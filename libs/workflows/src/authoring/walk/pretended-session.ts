import type { Bag } from '../../conditions/expression.js';
import { NO_EVIDENCE } from '../../format/evidence.js';
import type { Evidence } from '../../runs/run-host.js';

/** A walk does no work, so its robot stands in for the coding session. It exists only in `farhand workflow walk`. */
export class PretendedSession {
  facts: Bag = NO_EVIDENCE;

  readonly evidence = (): Promise<Evidence> =>
    Promise.resolve({ facts: this.facts, fingerprint: '', verdict: 'ready_for_review', reasons: [], calls: [] });
}
