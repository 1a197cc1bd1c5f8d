/** What `work` gives, or undefined if it fails or takes longer. For detail that an answer can do without. */
export function within<Result>(ms: number, work: Promise<Result>): Promise<Result | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), ms);
    void work.then(resolve, () => resolve(undefined)).finally(() => clearTimeout(timer));
  });
}
