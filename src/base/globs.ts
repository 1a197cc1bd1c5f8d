/** No id holds any of these characters. */
export const isGlob = (text: string): boolean => /[*?[\]{}()!]/.test(text);
