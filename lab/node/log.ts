/** An error handler that writes to the node's log. */
export function logAs(subject: string): (error: unknown) => void {
  return (error) => console.error(`${new Date().toISOString()} ${subject}: ${error}`);
}

/** The present, to the second, as the API stores times. */
export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+Z$/, "Z");
}
