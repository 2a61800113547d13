// What is wrong with the layout of a report, as a list of complaints.
() => {
  const complaints = [];
  // Along the second text's own axes, since either may be slanted: the separating-axis test.
  const reaches = (one, other) => {
    const [a, b] = [one.getBBox(), other.getBBox()];
    const into = other.getCTM().inverse().multiply(one.getCTM());
    const corners = [a.x, a.x + a.width].flatMap((x) =>
      [a.y, a.y + a.height].map((y) => new DOMPoint(x, y).matrixTransform(into)),
    );
    const shared = (axis, size) => {
      const places = corners.map((corner) => corner[axis]);
      return Math.min(Math.max(...places), b[axis] + b[size]) - Math.max(Math.min(...places), b[axis]);
    };
    // A text's box is a little higher than its letters.
    return shared("x", "width") > 0 && shared("y", "height") > 2;
  };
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
        const near = a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        if (near && reaches(label, other) && reaches(other, label))
          complaints.push(`${label.textContent} meets ${other.textContent}`);
      }
    });
  }
  return complaints;
}
