import type { ChangedFileView, ChangesView, DiffView } from '@farhand/view-models';
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useAction } from '../actions.js';
import { Badge, Exact, Notice, type Parent, Problem, count } from '../elements.js';
import { DiffTable } from './code.js';

/** A longer diff starts folded. */
const OPEN_LINES = 500;
const TONES = { added: 'good', deleted: 'bad', renamed: 'info' } as const;

interface Props {
  file: ChangedFileView;
  /** What came with the page. Whatever it lacks of this file is loaded when asked for. */
  diff?: DiffView;
  load: (path: string) => Promise<DiffView>;
  action?: ComponentChildren;
}

export function FileDiff({ file, diff: given, load, action }: Props): JSX.Element {
  const { path } = file;
  const [loaded, setLoaded] = useState<DiffView>();
  const diff = loaded ?? given;
  const text = diff?.sections.find((section) => section.path === path)?.text;
  const [isOpen, setOpen] = useState(text !== undefined && startsOpen(file));
  const { busy, problem, run } = useAction();
  const loadWhole = (): void => run(async () => setLoaded(await load(path)));
  const toggle = (): void => {
    if (!isOpen && text === undefined) loadWhole();
    setOpen(!isOpen);
  };
  return (
    <section class="card file" aria-label={path}>
      <FileHeader file={file} isOpen={isOpen} toggle={toggle}>
        {action}
      </FileHeader>
      {isOpen && (
        <div>
          {text !== undefined && <DiffTable path={path} text={text} />}
          {busy && <p class="pad quiet">Loading…</p>}
          {problem !== undefined && (
            <div class="pad">
              <Problem of={problem} retry={loadWhole} />
            </div>
          )}
          {(diff?.cut_at === path || (loaded && text === undefined)) && (
            <div class="pad">
              <Notice
                tone="warn"
                action={
                  !loaded && (
                    <button class="slim" onClick={loadWhole}>
                      Show the rest
                    </button>
                  )
                }
              >
                {loaded ? 'This diff is too long to show whole.' : 'This is only the start of the diff.'}
              </Notice>
            </div>
          )}
        </div>
      )}
    </section>
  );
}

export function startsOpen({ generated, additions, deletions }: ChangedFileView): boolean {
  return !generated && additions + deletions <= OPEN_LINES;
}

export function FileHeader({
  file,
  isOpen,
  toggle,
  children,
}: Parent & { file: ChangedFileView; isOpen: boolean; toggle: () => void }): JSX.Element {
  const { path, from, status, additions, deletions, binary, generated } = file;
  return (
    <header>
      <button class="plain toggle" aria-expanded={isOpen} onClick={toggle}>
        <code class={status === 'deleted' ? 'struck' : undefined}>
          {from !== undefined && (
            <span class="quiet">
              <Exact text={from} /> →{' '}
            </span>
          )}
          <Exact text={path} />
        </code>
      </button>
      {status !== 'modified' && <Badge tone={TONES[status]}>{status}</Badge>}
      {generated && <Badge>generated</Badge>}
      {binary ? <Badge>binary</Badge> : <LineCounts additions={additions} deletions={deletions} />}
      {children}
    </header>
  );
}

export function ChangeTotals({ of }: { of: ChangesView }): JSX.Element {
  return (
    <span class="row">
      <span>{count(of.total, 'file')} changed</span>
      <LineCounts {...of} />
    </span>
  );
}

function LineCounts({ additions, deletions }: { additions: number; deletions: number }): JSX.Element {
  return (
    <code class="nowrap">
      <span class="toned good">+{additions}</span> <span class="toned bad">−{deletions}</span>
    </code>
  );
}
