"""Whether to send at all, and what opt-outs cost. It works beside the policy that picks the arm."""
