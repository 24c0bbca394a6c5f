/** A cache of the values that were last used. */
export class LruCache<Value> {
  private readonly values = new Map<string, Value>();

  constructor(private readonly size: number) {}

  get(key: string): Value | undefined {
    const value = this.values.get(key);
    return value === undefined ? undefined : this.set(key, value);
  }

  set(key: string, value: Value): Value {
    this.values.delete(key);
    this.values.set(key, value);
    const [oldest = key] = this.values.keys();
    if (this.values.size > this.size) this.values.delete(oldest);
    return value;
  }
}
