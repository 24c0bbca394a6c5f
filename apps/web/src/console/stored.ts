import { useState } from 'preact/hooks';

/** As `useState`, for what this browser remembers between visits. */
export function useStored<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState(
    () => (JSON.parse(localStorage.getItem(key) ?? 'null') as Value | null) ?? initial,
  );
  const store = (next: Value): void => {
    setValue(next);
    localStorage.setItem(key, JSON.stringify(next));
  };
  return [value, store];
}
