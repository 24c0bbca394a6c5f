import { DomainError, clip, errorMessage } from '@farhand/protocol';

const STEPS = [
  'configuration',
  'sandbox',
  'server',
  'authentication',
  'runner',
  'project',
  'git',
  'mcp',
  'commands',
  'languages',
  'disk',
  'sqlite',
] as const;
type Step = (typeof STEPS)[number];

export interface Finding {
  status: 'ok' | 'warn' | 'fail' | 'skip';
  detail: string;
  /** What to do about it. */
  next?: string;
  facts?: Record<string, string | undefined>;
}

export const ok = (detail: string): Finding => ({ status: 'ok', detail });
export const warn = (detail: string, next: string): Finding => ({ status: 'warn', detail, next });
export const fail = (detail: string, next: string): Finding => ({ status: 'fail', detail, next });
export const skip = (detail: string): Finding => ({ status: 'skip', detail });

/** A step's finding and, if later steps can go on, what they need from it. */
export type Outcome<Value> = Finding & { value?: Value };

/** The findings so far. People paste it into bug reports, so it holds no credential and no terminal codes. */
export class Report {
  private readonly findings = new Map<Step, Finding>();
  private readonly credentials: string[] = [];

  get failure(): ({ step: Step } & Finding) | undefined {
    return this.steps().find(({ status }) => status === 'fail');
  }

  passed(step: Step): boolean {
    return ['ok', 'warn'].includes(this.findings.get(step)?.status ?? '');
  }

  conceal(credential: string): void {
    this.credentials.push(credential);
  }

  async step<Value>(step: Step, check: () => Promise<Outcome<Value>>): Promise<Value | undefined> {
    const { value, ...finding } = await check().catch((error: unknown): Outcome<Value> =>
      error instanceof DomainError
        ? fail(error.message, error.next)
        : fail(errorMessage(error), "Run doctor again, and read the server's and the runner's logs."),
    );
    this.findings.set(step, finding);
    return value;
  }

  toJSON(): object {
    return { ok: !this.failure, failed_step: this.failure?.step, steps: this.steps() };
  }

  toText(): string {
    const steps = this.steps();
    const lines = steps.flatMap(({ step, status, detail, next, facts = {} }) => [
      `${status.toUpperCase().padEnd(6)}${step.padEnd(16)}${detail}`,
      ...Object.entries({ ...facts, next }).flatMap(([name, value]) =>
        value ? [`${' '.repeat(22)}${name}: ${value}`] : [],
      ),
    ]);
    const verdict = this.failure ? `The ${this.failure.step} step failed.` : 'No step failed.';
    return `${lines.join('\n')}\n\n${verdict}`;
  }

  private steps(): ({ step: Step } & Finding)[] {
    return STEPS.map((step) => {
      const { status, detail, next, facts } = this.findings.get(step) ?? skip('Not reached.');
      return {
        step,
        status,
        detail: this.printable(detail),
        next: next && this.printable(next),
        facts: facts && Object.fromEntries(Object.entries(facts).map(([name, v]) => [name, v && this.printable(v)])),
      };
    });
  }

  private printable(text: string): string {
    const masked = this.credentials.reduce((rest, credential) => rest.replaceAll(credential, '[redacted]'), text);
    return clip(masked.replace(/\/\/[^\s/@]+@/g, '//[redacted]@').replace(/\p{Cc}+/gu, ' '), 8192);
  }
}
