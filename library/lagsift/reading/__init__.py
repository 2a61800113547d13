"""Files and data in. Only `encode` is part of the light client."""
