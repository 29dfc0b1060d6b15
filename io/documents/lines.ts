// Finds the line of a field in the parser's flat list of events.
import { EVENT_ID, type Event } from "js-yaml";

export type FieldPath = readonly (string | number)[];

function lineStartsOf(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf("\n"); end !== -1; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return starts;
}

export function lineAt(text: string, offset: number): number {
  return lineStartsOf(text.slice(0, offset)).length;
}

const { SCALAR, POP } = EVENT_ID;

/** What stands for the length of a node that is not a scalar. */
const MAPPING = -1;
const OTHER = -2;

/** The places of a text's nodes, in a tenth of the memory that the parser's events take. */
export class Outline {
  private readonly offsets: Int32Array;
  private readonly lengths: Int32Array;
  /** For each node, the index of its next sibling. */
  private readonly next: Int32Array;
  private readonly roots: number[] = [];
  private readonly lineStarts: number[];

  constructor(
    private readonly text: string,
    events: readonly Event[],
  ) {
    this.lineStarts = lineStartsOf(text);
    this.offsets = new Int32Array(events.length);
    this.lengths = new Int32Array(events.length);
    this.next = new Int32Array(events.length);
    const open: number[] = [];
    for (let index = 0; index < events.length; index++) {
      const event = events[index] as Event;
      this.next[index] = index + 1;
      if (event.type === SCALAR) {
        this.offsets[index] = event.valueStart;
        this.lengths[index] = event.valueEnd - event.valueStart;
      } else if (event.type === POP) {
        this.next[open.pop() ?? 0] = index + 1;
      } else {
        this.lengths[index] = event.type === EVENT_ID.MAPPING ? MAPPING : OTHER;
        if (event.type === EVENT_ID.DOCUMENT) this.roots.push(index + 1);
        else this.offsets[index] = event.type === EVENT_ID.ALIAS ? event.anchorStart : event.start;
        if (event.type !== EVENT_ID.ALIAS) open.push(index);
      }
    }
  }

  /** The line of a field, or of the nearest enclosing one that the text has. */
  lineOf(document: number, field: FieldPath): number {
    let node = this.roots[document] ?? 0;
    let offset = this.offsets[node] ?? 0;
    for (const step of field) {
      const isMapping = this.lengths[node] === MAPPING;
      const child = isMapping ? this.keyIn(node, String(step)) : this.itemIn(node, step);
      if (child === undefined) break;
      offset = Math.max(offset, this.offsets[child] ?? 0);
      node = isMapping ? this.after(child) : child;
    }
    return this.lineAt(offset);
  }

  private after(node: number): number {
    return this.next[node] ?? this.next.length;
  }

  /** Of two equal keys the last one counts. */
  private keyIn(mapping: number, key: string): number | undefined {
    const end = this.after(mapping) - 1;
    let found: number | undefined;
    for (let child = mapping + 1; child < end; child = this.after(this.after(child))) {
      if (this.lengths[child] === key.length && this.text.startsWith(key, this.offsets[child])) found = child;
    }
    return found;
  }

  private itemIn(sequence: number, index: string | number): number | undefined {
    if (typeof index !== "number") return undefined;
    let child = sequence + 1;
    for (let skipped = 0; skipped < index && child < this.after(sequence) - 1; skipped++) child = this.after(child);
    return child < this.after(sequence) - 1 ? child : undefined;
  }

  lineAt(offset: number): number {
    let low = 1;
    let high = this.lineStarts.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
