import type { FileTextView, RevisionFileView } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { DiffTable } from '../../../shared/diff/code.js';
import { FileHeader } from '../../../shared/diff/file-diff.js';
import { Badge } from '../../../shared/elements.js';
import { api, route } from '../../api.js';
import { useOnce } from '../../live.js';
import { useAnnotator } from './comments.js';
import { AUTHORS, type Shown, isDoubtful } from './shown.js';

const LINE_HEIGHT = 20;

interface Props {
  shown: Shown;
  file: RevisionFileView;
  since?: number;
  /** Its text, if that came with the list. */
  given?: FileTextView;
  isOpen: boolean;
  isSplit: boolean;
  isViewed: boolean;
  isEager: boolean;
  toggle: () => void;
  markViewed: () => void;
  onFocus: () => void;
}

export function RevisionFile({
  shown,
  file,
  since,
  given,
  isOpen,
  isSplit,
  isViewed,
  isEager,
  toggle,
  markViewed,
  onFocus,
}: Props): JSX.Element {
  const { path, author, status } = file;
  const section = useRef<HTMLElement>(null);
  const isDrawn = useIsNear(section) || isEager;
  const query = route`?path=${path}` + (since === undefined ? '' : `&since=${since}`);
  const loaded = useOnce<FileTextView>(isOpen && isDrawn && !given ? `${shown.url}/diff${query}` : undefined);
  // Compared with another revision, the old lines are that revision's.
  const annotator = useAnnotator(shown, path, since === undefined ? ['before', 'after'] : ['after']);
  const loadContent = async (): Promise<string> =>
    (await api<{ content: string }>('GET', `${shown.url}/content${query}`)).content;
  const text = given ?? loaded.data;
  const isWhole = status === 'added' || status === 'deleted';
  return (
    <section ref={section} class="card file" aria-label={path} tabIndex={-1} onFocusIn={onFocus}>
      <FileHeader {...{ file, isOpen, toggle }}>
        {author && <Badge tone={isDoubtful(file) ? 'warn' : undefined}>{AUTHORS[author]}</Badge>}
        <label class="row small nowrap">
          <input type="checkbox" checked={isViewed} onChange={markViewed} />
          Viewed
        </label>
      </FileHeader>
      {isOpen && isDrawn && text && (
        <div>
          {text.notice && <p class="pad quiet">{text.notice}</p>}
          {text.diff !== '' && (
            <DiffTable
              {...{ path, annotator }}
              text={text.diff}
              isSplit={isSplit && !isWhole}
              loadContent={isWhole ? undefined : loadContent}
            />
          )}
        </div>
      )}
      {isOpen && !(isDrawn && text) && (
        <div class="pad quiet" style={{ minHeight: (file.additions + file.deletions) * LINE_HEIGHT }}>
          {loaded.problem ?? 'Loading…'}
        </div>
      )}
    </section>
  );
}

/** True from when the element first comes within a few screens of the reader. */
function useIsNear(element: { current: Element | null }): boolean {
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      { rootMargin: '200% 0px' },
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return isNear;
}
