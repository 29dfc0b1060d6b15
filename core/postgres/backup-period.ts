const HOUR = 3600;
const DAY = 24 * HOUR;
const YEAR = 366 * DAY;

const SHORTHANDS = new Map([
  ["@hourly", HOUR],
  ["@daily", DAY],
  ["@midnight", DAY],
  ["@weekly", 7 * DAY],
  ["@monthly", 31 * DAY],
]);

/** Seconds within which a schedule of five or six fields comes round again: the span of its coarsest field. */
export function backupPeriodSeconds(schedule: string): number {
  if (schedule.startsWith("@")) return SHORTHANDS.get(schedule) ?? YEAR;
  const fields = schedule.trim().split(/\s+/).slice(-4);
  const [hour, day, month, weekday] = fields.map((field) => (field === "*" || field === "?" ? undefined : field));
  if (month) return YEAR;
  if (weekday) return 7 * DAY;
  // Some months have no such day.
  if (day) return (/^(29|30|31)/.test(day) ? 62 : 31) * DAY;
  return hour ? DAY : HOUR;
}
