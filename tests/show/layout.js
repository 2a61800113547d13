// What is wrong with the layout of a report, as a list of complaints.
() => {
  const complaints = [];
  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) complaints.push("the page scrolls sideways");
  for (const svg of document.querySelectorAll("figure > svg")) {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll("text")].map((t) => [t, t.getBoundingClientRect()]);
    labels.forEach(([label, a], place) => {
      const pixels = parseFloat(getComputedStyle(label).fontSize) * svg.getScreenCTM().a;
      if (pixels < 8) complaints.push(`${label.textContent} is too small`);
      const outside = Math.max(frame.left - a.left, a.right - frame.right, a.bottom - frame.bottom);
      if (outside > 2) complaints.push(`${label.textContent} is cut off`);
      for (const [other, b] of labels.slice(0, place)) {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        // A text's box is a little higher than its letters.
        if (across > 0 && down > 2) complaints.push(`${label.textContent} meets ${other.textContent}`);
      }
    });
  }
  return complaints;
}
