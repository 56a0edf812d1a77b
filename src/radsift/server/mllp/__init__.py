"""The HL7 feed: messages over TCP, in the frames of the Minimal Lower Layer Protocol."""
