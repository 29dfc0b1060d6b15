// Finds the line of a field in the parser's flat list of events. Nothing is computed until a line is asked for.
import { EVENT_ID, type Event } from "js-yaml";

export type FieldPath = readonly (string | number)[];

/** The line of a field, or of the nearest enclosing one that the text has. */
export type LineFinder = (document: number, field: FieldPath) => number;

function lineStartsOf(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf("\n"); end !== -1; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return starts;
}

export function lineAt(text: string, offset: number): number {
  return lineStartsOf(text.slice(0, offset)).length;
}

function offsetOf(event: Event | undefined): number {
  if (event?.type === EVENT_ID.SCALAR) return event.valueStart;
  if (event?.type === EVENT_ID.ALIAS) return event.anchorStart;
  return event && "start" in event ? event.start : -1;
}

class Outline {
  /** For each event, the index of its next sibling. */
  private readonly next: Int32Array;
  private readonly roots: number[] = [];
  private readonly lineStarts: number[];

  constructor(
    private readonly text: string,
    private readonly events: readonly Event[],
  ) {
    this.lineStarts = lineStartsOf(text);
    this.next = new Int32Array(events.length);
    const open: number[] = [];
    for (let index = 0; index < events.length; index++) {
      const type = events[index]?.type;
      if (type === EVENT_ID.DOCUMENT) this.roots.push(index + 1);
      if (type === EVENT_ID.POP) this.next[open.pop() ?? 0] = index + 1;
      else if (type === EVENT_ID.SCALAR || type === EVENT_ID.ALIAS) this.next[index] = index + 1;
      else open.push(index);
    }
  }

  lineOf(document: number, field: FieldPath): number {
    let node = this.roots[document] ?? 0;
    let offset = offsetOf(this.events[node]);
    for (const step of field) {
      const isMapping = this.events[node]?.type === EVENT_ID.MAPPING;
      const child = isMapping ? this.keyIn(node, String(step)) : this.itemIn(node, step);
      if (child === undefined) break;
      offset = Math.max(offset, offsetOf(this.events[child]));
      node = isMapping ? this.after(child) : child;
    }
    return this.lineAt(offset);
  }

  private after(node: number): number {
    return this.next[node] ?? this.events.length;
  }

  /** Of two equal keys the last one counts. */
  private keyIn(mapping: number, key: string): number | undefined {
    let found: number | undefined;
    for (let child = mapping + 1; child < this.after(mapping) - 1; child = this.after(this.after(child))) {
      const event = this.events[child];
      if (event?.type !== EVENT_ID.SCALAR || event.valueEnd - event.valueStart !== key.length) continue;
      if (this.text.startsWith(key, event.valueStart)) found = child;
    }
    return found;
  }

  private itemIn(sequence: number, index: string | number): number | undefined {
    if (typeof index !== "number") return undefined;
    let child = sequence + 1;
    for (let skipped = 0; skipped < index && child < this.after(sequence) - 1; skipped++) child = this.after(child);
    return child < this.after(sequence) - 1 ? child : undefined;
  }

  private lineAt(offset: number): number {
    let [low, high] = [1, this.lineStarts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export function lineFinder(text: string, events: () => readonly Event[]): LineFinder {
  let outline: Outline | undefined;
  return (document: number, field: FieldPath): number => {
    outline ??= new Outline(text, events());
    return outline.lineOf(document, field);
  };
}
