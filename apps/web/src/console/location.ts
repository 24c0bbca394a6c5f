import { useEffect, useState } from 'preact/hooks';

const BASE = new URL(document.baseURI).pathname;

const segments = (): string[] => location.pathname.slice(BASE.length).split('/').filter(Boolean);

/** The path within the console, as segments. Links that stay inside it are followed without loading the page again. */
export function usePath(): string[] {
  const [path, setPath] = useState(segments);
  useEffect(() => {
    addEventListener('popstate', () => setPath(segments()));
    addEventListener('click', (event) => {
      const link = (event.target as Element).closest('a');
      const isPlain = event.button === 0 && !event.metaKey && !event.ctrlKey && !event.shiftKey && !event.altKey;
      if (!isPlain || link?.origin !== location.origin || !link.pathname.startsWith(BASE)) return;
      event.preventDefault();
      go(link.href);
    });
  }, []);
  return path;
}

export function go(href: string): void {
  history.pushState(null, '', href);
  dispatchEvent(new PopStateEvent('popstate'));
  scrollTo(0, 0);
  document.querySelector('main')?.focus({ preventScroll: true });
}
