import type { RevisionFileView } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Exact } from '../../../shared/elements.js';

const MARKS = { added: ['good', '+'], deleted: ['bad', '−'], renamed: ['info', '→'], modified: ['warn', '•'] } as const;

interface Props {
  files: RevisionFileView[];
  current?: string;
  isViewed: (file: RevisionFileView) => boolean;
  onPick: (file: RevisionFileView) => void;
  /** The folder that holds all of `files`, with its final slash. */
  within?: string;
}

/** In the order of the diff, in which each folder's files lie together and generated ones come last. */
export function FileTree({ within = '', ...props }: Props): JSX.Element {
  const { files, current, isViewed, onPick } = props;
  const groups: { folder: string; files: RevisionFileView[] }[] = [];
  for (const file of files) {
    const folder = file.path.slice(0, file.path.indexOf('/', within.length) + 1);
    const last = groups.at(-1);
    if (last?.folder === folder) last.files.push(file);
    else groups.push({ folder, files: [file] });
  }
  const leaf = (file: RevisionFileView): JSX.Element => {
    const [tone, mark] = MARKS[file.status];
    return (
      <li key={file.path}>
        <button
          class="plain"
          aria-label={`Go to ${file.path}`}
          aria-current={file.path === current || undefined}
          onClick={() => onPick(file)}
        >
          <span class={`mark toned ${isViewed(file) ? '' : tone}`}>{isViewed(file) ? '✓' : mark}</span>
          <span class={`${file.status === 'deleted' ? 'struck' : ''} ${isViewed(file) ? 'quiet' : ''}`}>
            <Exact text={file.path.slice(within.length)} />
          </span>
        </button>
      </li>
    );
  };
  return (
    <ul>
      {groups.map((group) => {
        if (group.folder === '') return group.files.map(leaf);
        const folder = sharedFolder(group.files, group.folder);
        return (
          <li>
            <details open>
              <summary class="quiet">
                <Exact text={folder.slice(within.length)} />
              </summary>
              <FileTree {...props} files={group.files} within={folder} />
            </details>
          </li>
        );
      })}
    </ul>
  );
}

/** A folder that holds only another is shown as one with it. */
function sharedFolder(files: RevisionFileView[], folder: string): string {
  const first = files[0]?.path ?? '';
  const deeper = first.slice(0, first.indexOf('/', folder.length) + 1);
  return deeper !== '' && files.every(({ path }) => path.startsWith(deeper)) ? sharedFolder(files, deeper) : folder;
}
