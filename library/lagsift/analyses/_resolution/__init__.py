"""What the analyses that count matching pairs at each resolution ε share."""
