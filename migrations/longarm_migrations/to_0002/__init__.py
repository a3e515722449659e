"""The steps of migration 0002. They import nothing from the service, whose formats keep
changing.
"""
