import type { Job } from '@farhand/jobs';
import type { SessionEvent } from '@farhand/sessions';

/** A call or a job, as far as what its caller claimed of it. */
interface Attempt {
  /** The same for a rerun of the same thing. */
  identity: string;
  label: string;
  assertionName?: string;
  /** A failure kind, or `any`. */
  expected?: string;
  failureKind?: string;
  /** Checks have rules of their own for failures and reruns. */
  isCheck: boolean;
  at: number;
}

interface BrokenExpectations {
  /** Named assertions whose latest run failed. */
  failed: string[];
  /** Expected to fail, and passed or failed in another way. */
  mismatched: string[];
}

/** Only a claim can be broken: an ordinary failure, such as a missed match that was retried, is part of the work. */
export function brokenExpectations(events: SessionEvent[], jobs: Job[]): BrokenExpectations {
  // A command's call may answer `pending`, so its job tells how it ended.
  const attempts = [
    ...events.filter(({ effect }) => effect !== 'command').map(fromEvent),
    ...jobs.filter((job) => job.isFinished).map(fromJob),
  ];
  const rerunSince = new Set<string | undefined>();
  const broken: BrokenExpectations = { failed: [], mismatched: [] };
  for (const attempt of attempts.sort((a, b) => a.at - b.at).reverse()) {
    const { identity, label, assertionName, expected, failureKind, isCheck } = attempt;
    const name = assertionName && `assertion ${assertionName}`;
    const isSuperseded = name && rerunSince.has(name);
    const wasRerun = rerunSince.has(identity);
    rerunSince.add(identity).add(name);
    if (isSuperseded) continue;
    if (expected && !wasRerun && !(failureKind && (isCheck || expected === 'any' || expected === failureKind)))
      broken.mismatched.push(assertionName ?? label);
    if (!expected && assertionName && failureKind && !isCheck) broken.failed.push(assertionName);
  }
  return broken;
}

function fromEvent({ tool, subject, assertionName, expectedFailure, errorKind, at }: SessionEvent): Attempt {
  const label = `${tool} ${subject ?? ''}`.trim();
  return {
    identity: `call ${label}`,
    label,
    assertionName: assertionName ?? undefined,
    expected: expectedFailure ?? undefined,
    failureKind: errorKind ?? undefined,
    isCheck: false,
    at,
  };
}

function fromJob(job: Job): Attempt {
  const { assertionName, expectedFailure, expectedFailureKind } = job.expectation;
  return {
    identity: `job ${job.commandDigest}`,
    label: job.summary,
    assertionName,
    expected: expectedFailureKind ?? (expectedFailure ? 'any' : undefined),
    failureKind: job.failureKind,
    isCheck: job.purpose === 'validation',
    at: job.createdAt,
  };
}
