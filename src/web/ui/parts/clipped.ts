/** Text that is cut short shows in full under the pointer. One listener serves all of it. */
export function revealClipped(): void {
  document.addEventListener('pointerover', ({ target }) => {
    const text = (target as Element).closest<HTMLElement>('.clipped');
    if (text && text.scrollWidth > text.clientWidth) text.title = text.textContent;
  });
}
