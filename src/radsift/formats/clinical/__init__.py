"""HL7 v2, FHIR and DICOM SR. Each parser takes bytes and gives `Document`s; `files` reads them from disk."""
