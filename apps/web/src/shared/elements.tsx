import type { ComponentChildren, JSX } from 'preact';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | undefined;

export interface Parent {
  children?: ComponentChildren;
}

export function Badge({ tone, children }: Parent & { tone?: Tone }): JSX.Element {
  return <span class={`badge ${tone ?? ''}`}>{children}</span>;
}

export function Card({ title, aside, children }: Parent & { title: string; aside?: ComponentChildren }): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2 class="grow">{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Parent & { title: string }): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

export function Notice({
  tone = 'info',
  action,
  children,
}: Parent & { tone?: Tone; action?: ComponentChildren }): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <div class="grow">{children}</div>
      {action}
    </div>
  );
}

export function Problem({ of, retry }: { of: string | undefined; retry?: () => void }): JSX.Element | null {
  if (of === undefined) return null;
  return (
    <Notice
      tone="bad"
      action={
        retry && (
          <button class="slim" onClick={retry}>
            Try again
          </button>
        )
      }
    >
      {of}
    </Notice>
  );
}

export function Field({ label, children }: Parent & { label: string }): JSX.Element {
  return (
    <label class="field">
      {label}
      {children}
    </label>
  );
}

const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;
const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });

export function Time({ at }: { at: number | string }): JSX.Element {
  const date = new Date(at);
  const secs = (date.getTime() - Date.now()) / 1000;
  const unit = UNITS.find(([, size]) => Math.abs(secs) >= size);
  return (
    <time class="nowrap" dateTime={date.toISOString()} title={date.toLocaleString()}>
      {unit ? relative.format(Math.round(secs / unit[1]), unit[0]) : 'just now'}
    </time>
  );
}

/** Control, zero-width and direction characters, with which text can read as other than it runs. */
const INVISIBLE = /((?![\t\n\u200d])[\p{Cc}\p{Cf}\u2028\u2029])/u;

/** Text that a person is to judge, with nothing in it hidden from them. */
export function Exact({ text }: { text: string }): JSX.Element {
  const named = (character: string): string =>
    `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;
  return (
    <>{text.split(INVISIBLE).map((part, at) => (at % 2 === 0 ? part : <span class="invisible">{named(part)}</span>))}</>
  );
}

export function count(amount: number, thing: string): string {
  return `${amount.toLocaleString('en')} ${thing}${amount === 1 ? '' : 's'}`;
}

/** `needs_evidence` as "Needs evidence". */
export function inWords(code: string): string {
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll('_', ' ');
}
