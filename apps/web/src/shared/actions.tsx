import { type ComponentChildren, type JSX, type TargetedSubmitEvent, isValidElement, render } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Parent, Problem } from './elements.js';

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

interface Action {
  busy: boolean;
  problem: string | undefined;
  run: (work: () => Promise<unknown>) => void;
}

function swallowRepeat(event: MouseEvent): void {
  if (event.detail > 1) {
    event.preventDefault();
    event.stopPropagation();
  } else removeEventListener('click', swallowRepeat, true);
}

/** The second click of a double click would repeat a quick act, or press whatever the first has put in its place. */
function ignoreSecondClick(): void {
  addEventListener('click', swallowRepeat, true);
}

/** One thing at a time, with its failure kept for showing. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false, problem: undefined });
  const run: Action['run'] = (work) => {
    if (state.busy) return;
    ignoreSecondClick();
    setState({ busy: true, problem: undefined });
    work().then(
      () => setState({ busy: false, problem: undefined }),
      (error: unknown) => setState({ busy: false, problem: messageOf(error) }),
    );
  };
  return { ...state, run };
}

export interface Fields {
  text(name: string): string;
  all(name: string): string[];
}

export function fieldsOf(form: HTMLFormElement): Fields {
  const data = new FormData(form);
  const all = (name: string): string[] => data.getAll(name).filter((value) => typeof value === 'string');
  return { all, text: (name) => all(name)[0]?.trim() ?? '' };
}

const TYPED = 'textarea, input:not([type]), input[type=text]';

interface AskProps extends Parent {
  label: string;
  class?: string;
  /** Tells apart buttons that share a label. */
  of?: string;
  disabled?: boolean;
  title: string;
  confirm?: string;
  /** If it resolves with an element, that is shown next. */
  act: (fields: Fields) => Promise<unknown>;
}

/** A button that opens a dialog, which closes once its form has been acted on. */
export function Ask(props: AskProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const drafts = useRef(new Map<string, string>()).current;
  const { label, of, disabled } = props;
  const open = (): void => {
    ignoreSecondClick();
    setOpen(true);
  };
  return (
    <>
      <button class={props.class} aria-label={of && `${label} ${of}`} disabled={disabled} onClick={open}>
        {label}
      </button>
      {isOpen && <Dialog {...props} drafts={drafts} onClosed={() => setOpen(false)} />}
    </>
  );
}

function Dialog({
  label,
  title,
  confirm = label,
  act,
  children,
  drafts,
  onClosed,
}: AskProps & { drafts: Map<string, string>; onClosed: () => void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const { busy, problem, run } = useAction();
  const texts = (): (HTMLInputElement | HTMLTextAreaElement)[] => [
    ...(dialog.current?.querySelectorAll<HTMLTextAreaElement>(TYPED) ?? []),
  ];
  useLayoutEffect(() => {
    for (const field of texts()) field.value = drafts.get(field.name) ?? field.value;
    dialog.current?.showModal();
  }, []);
  // Escape is easily hit, so what was typed is there again the next time.
  const keepDrafts = (): void => texts().forEach(({ name, value }) => drafts.set(name, value));
  const close = (): void => {
    drafts.clear();
    dialog.current?.close();
  };
  const submit = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const fields = fieldsOf(event.currentTarget);
    run(async () => {
      const shown = await act(fields);
      close();
      if (isValidElement(shown)) showOutcome(title, shown);
    });
  };
  return (
    <dialog ref={dialog} aria-labelledby={heading} onCancel={keepDrafts} onClose={onClosed}>
      <form class="stack" onSubmit={submit}>
        <h2 id={heading}>{title}</h2>
        {children}
        <Problem of={problem} />
        <div class="row end">
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button class="primary" disabled={busy}>
            {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}

/** It stands outside the page, since the act may have removed the row whose button began it. */
function showOutcome(title: string, outcome: ComponentChildren): void {
  const dialog = document.body.appendChild(document.createElement('dialog'));
  dialog.ariaLabel = title;
  dialog.addEventListener('close', () => {
    render(null, dialog);
    dialog.remove();
  });
  render(
    <div class="stack">
      <h2>{title}</h2>
      {outcome}
      <div class="row end">
        <button onClick={() => dialog.close()}>Done</button>
      </div>
    </div>,
    dialog,
  );
  dialog.showModal();
}
