"""Filters for the channels of the multichannel test. Few recordings need one."""
