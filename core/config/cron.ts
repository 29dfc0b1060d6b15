interface Field {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  readonly words?: readonly string[];
}

const FIELDS: readonly Field[] = [
  { name: "minute", min: 0, max: 59 },
  { name: "hour", min: 0, max: 23 },
  { name: "day of the month", min: 1, max: 31 },
  { name: "month", min: 1, max: 12, words: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  { name: "day of the week", min: 0, max: 7, words: "sun mon tue wed thu fri sat".split(" ") },
];

const SHORTHANDS = ["@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually"];

/** The numbers that a field such as `1-5,7` selects, or nothing if it is malformed. */
function selected(text: string, { min, max, words = [] }: Field): number[] | undefined {
  const toNumber = (word: string): number => (words.includes(word) ? words.indexOf(word) + min : Number(word));
  const numbers: number[] = [];
  for (const part of text.toLowerCase().split(",")) {
    const match = /^(?:\*|(\d+|[a-z]+)(?:-(\d+|[a-z]+))?)(?:\/([1-9]\d*))?$/.exec(part);
    if (!match) return undefined;
    const [, from, to, step] = match;
    const first = from === undefined ? min : toNumber(from);
    const isOpenEnded = from === undefined || step !== undefined;
    const last = to === undefined ? (isOpenEnded ? max : first) : toNumber(to);
    if (!(min <= first && first <= last && last <= max)) return undefined;
    for (let value = first; value <= last; value += Number(step ?? 1)) numbers.push(value);
  }
  return numbers;
}

/** What is wrong with an ordinary five-field schedule, if anything. */
export function cronMistake(schedule: string): string | undefined {
  if (SHORTHANDS.includes(schedule)) return undefined;
  const parts = schedule.trim().split(/\s+/);
  if (parts.length !== FIELDS.length) {
    return `A schedule has five fields and this has ${parts.length}. For 03:00 each day write "0 3 * * *".`;
  }
  const wrong = FIELDS.find((field, index) => !selected(parts[index] ?? "", field));
  return wrong && `The ${wrong.name} is wrong. Use numbers from ${wrong.min} to ${wrong.max}, ranges, lists or steps.`;
}

/** The operator's form: seconds come first, and Sunday is only 0. */
export function toOperatorCron(schedule: string): string {
  if (SHORTHANDS.includes(schedule)) return schedule;
  const parts = schedule.trim().split(/\s+/);
  const weekdays = parts.pop() ?? "";
  const days = weekdays.includes("7") && selected(weekdays, FIELDS[4] as Field);
  return ["0", ...parts, days ? [...new Set(days.map((day) => day % 7))].join(",") : weekdays].join(" ");
}
