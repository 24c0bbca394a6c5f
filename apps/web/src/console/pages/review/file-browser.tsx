import type { RevisionFileView, RevisionFiles } from '@farhand/view-models';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { ChangeTotals, startsOpen } from '../../../shared/diff/file-diff.js';
import { Empty, Notice, count } from '../../../shared/elements.js';
import { useStored } from '../../stored.js';
import { FileTree } from './file-tree.js';
import { RevisionFile } from './revision-file.js';
import type { Shown } from './shown.js';

/** Later files are drawn as the reader nears them. */
const EAGER_FILES = 20;

interface Props extends Shown {
  files: RevisionFiles;
  since?: number;
  comparer: ComponentChildren;
}

/** A revision's diff, with the means to find one's way through it. */
export function FileBrowser({ files, since, comparer, ...shown }: Props): JSX.Element {
  const [filter, setFilter] = useState('');
  const [current, setCurrent] = useState<string>();
  const [isSplit, setSplit] = useStored('side by side', false);
  const [viewed, setViewed] = useStored<string[]>(`viewed ${shown.base}`, []);
  const [folds, setFolds] = useState<{ all?: boolean; own: Map<string, boolean> }>({ own: new Map() });
  const texts = useMemo(() => new Map(files.texts), [files]);
  const [search, list] = [useRef<HTMLInputElement>(null), useRef<HTMLDivElement>(null)];

  const words = filter.normalize().toLowerCase().split(/\s+/);
  const listed = files.files.filter(({ path }) => words.every((word) => path.normalize().toLowerCase().includes(word)));
  const isViewed = ({ key }: RevisionFileView): boolean => viewed.includes(key);
  const isOpen = (file: RevisionFileView): boolean =>
    folds.own.get(file.path) ?? folds.all ?? (startsOpen(file) && !isViewed(file));
  const fold = ({ path }: RevisionFileView, opens: boolean): void =>
    setFolds({ ...folds, own: new Map(folds.own).set(path, opens) });
  const markViewed = (file: RevisionFileView): void => {
    setViewed(isViewed(file) ? viewed.filter((key) => key !== file.key) : [...viewed, file.key]);
    fold(file, isViewed(file));
  };
  const goTo = (file: RevisionFileView | undefined): void => {
    const section = file && list.current?.children[listed.indexOf(file)];
    if (!(section instanceof HTMLElement)) return;
    section.scrollIntoView();
    section.focus({ preventScroll: true });
  };
  const at = listed.findIndex(({ path }) => path === current);
  const here = listed[at];
  useKeys({
    j: () => goTo(listed[at + 1]),
    k: () => goTo(listed[at - 1]),
    x: () => here && fold(here, !isOpen(here)),
    v: () => here && markViewed(here),
    s: () => setSplit(!isSplit),
    '/': () => search.current?.focus(),
  });

  return (
    <>
      <div class="row">
        {comparer}
        <span class="row fill quiet nowrap">
          <ChangeTotals of={files} />
          <span>{files.files.filter(isViewed).length} viewed</span>
        </span>
        <button class="slim" onClick={() => setFolds({ all: !folds.all, own: new Map() })}>
          {folds.all ? 'Collapse all' : 'Expand all'}
        </button>
        <button class="slim" onClick={() => setSplit(!isSplit)}>
          {isSplit ? 'Unified' : 'Side by side'}
        </button>
      </div>
      {files.secret_files > 0 && (
        <Notice tone="warn">
          The session also wrote {count(files.secret_files, 'secret file')}. Secret files are never shown or delivered.
        </Notice>
      )}
      {files.total > files.files.length && (
        <Notice tone="warn">{count(files.total - files.files.length, 'more changed file')} cannot be listed.</Notice>
      )}
      <div class="browser">
        <nav class="tree" aria-label="Files">
          <input
            ref={search}
            type="search"
            aria-label="Filter files"
            placeholder="Filter files"
            onInput={({ currentTarget }) => setFilter(currentTarget.value)}
          />
          <FileTree files={listed} {...{ current, isViewed }} onPick={goTo} />
          <p class="keys quiet small">
            <kbd>j</kbd> <kbd>k</kbd> move, <kbd>x</kbd> fold, <kbd>v</kbd> viewed, <kbd>s</kbd> sides, <kbd>/</kbd>{' '}
            filter
          </p>
        </nav>
        <div class="stack" ref={list}>
          {listed.map((file, place) => (
            <RevisionFile
              key={file.path}
              {...{ shown, file, since, isSplit }}
              given={texts.get(file.path)}
              isOpen={isOpen(file)}
              isViewed={isViewed(file)}
              isEager={place < EAGER_FILES || folds.all === true}
              toggle={() => fold(file, !isOpen(file))}
              markViewed={() => markViewed(file)}
              onFocus={() => setCurrent(file.path)}
            />
          ))}
          {listed.length === 0 && (
            <div class="card">
              <Empty title={filter ? 'No file matches' : 'No file to show'} />
            </div>
          )}
        </div>
      </div>
    </>
  );
}

/** Keys do nothing while the person types, or a dialog is open. */
function useKeys(actions: Record<string, () => unknown>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const action = latest.current[event.key];
      const isBusy = (event.target as Element).closest('dialog, textarea, select, input:not([type=checkbox])');
      if (!action || isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}
