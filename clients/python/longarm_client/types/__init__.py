"""The types of settings and results. At run time they are the HTTP API's JSON, as dictionaries."""

from longarm_client.types._acting import Arms as Arms
from longarm_client.types._acting import FeedbackCounts as FeedbackCounts
from longarm_client.types._acting import Id as Id
from longarm_client.types._acting import PrivateStatus as PrivateStatus
from longarm_client.types._acting import Status as Status
from longarm_client.types._acting import TrackStatus as TrackStatus
from longarm_client.types._api import *  # noqa: F403
