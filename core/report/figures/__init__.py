"""The plots and maps in the reports."""
