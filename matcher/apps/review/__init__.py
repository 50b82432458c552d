"""What lies behind the review page: queues that several people work through, lists, and uploads."""
