import type { JSX } from 'preact';
import { Card, Exact, Time } from '../../../shared/elements.js';
import { serverUrl } from '../../api.js';
import type { Shown } from './shown.js';

export function Screenshots({ base, revision: { screenshots } }: Shown): JSX.Element | null {
  if (screenshots.length === 0) return null;
  return (
    <Card title="Screenshots" aside={<span class="quiet small">Chosen and captioned by the agent</span>}>
      <div class="pad screenshots">
        {screenshots.map(({ id, caption, url, taken_at, is_current }) => {
          const source = serverUrl(`api/${base}/screenshots/${id}`);
          return (
            <figure key={id}>
              <a href={source} target="_blank">
                <img src={source} alt={caption} loading="lazy" />
              </a>
              <figcaption>
                <Exact text={caption} />
                <div class="quiet small">
                  <Exact text={url} />, <Time at={taken_at} />
                </div>
                {!is_current && <strong class="small">Taken on other source than this revision's</strong>}
              </figcaption>
            </figure>
          );
        })}
      </div>
    </Card>
  );
}
